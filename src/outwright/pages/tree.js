/** Marks the heading whose passage is being read, and moves between headings by the arrow keys. */
export function followReading(reader, signal) {
  const links = [...reader.querySelectorAll(".tree a")];
  const sections = [...reader.querySelectorAll(".prose section")];
  const side = reader.querySelector("aside");
  const isBeside = () => getComputedStyle(side).position === "sticky";

  function markCurrent() {
    if (!reader.offsetHeight) return;
    const top = parseFloat(getComputedStyle(sections[0]).scrollMarginTop);
    const below = section => section.getBoundingClientRect().top - top;
    const chosen = reader.querySelector("section:target");
    const index = chosen && Math.abs(below(chosen)) < 100
      ? sections.indexOf(chosen)
      : Math.max(0, sections.findLastIndex(section => below(section) < 100));
    reader.querySelector("[aria-current]")?.removeAttribute("aria-current");
    links[index].setAttribute("aria-current", "location");
    const box = links[index].getBoundingClientRect();
    if (box.top < top || box.bottom > innerHeight) side.scrollTop += box.top - innerHeight / 2;
  }

  side.addEventListener("keydown", event => {
    const at = links.indexOf(document.activeElement);
    const link = links[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key]];
    if (!link || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (isBeside()) location.replace(link.hash);
    link.focus();
  });
  for (const name of ["scroll", "hashchange"]) addEventListener(name, markCurrent, { passive: true, signal });
  markCurrent();
}
