// Shows the server's own OpenAPI description, with a form for trying each operation.
import { $, make } from "./dom.js";

const description = await (await fetch("/openapi.json")).json();
const resolved = schema => (schema.$ref ? description.components.schemas[schema.$ref.split("/").pop()] : schema);
const withCode = (text = "") => text.split("`").map((piece, index) => (index % 2 ? make("code", {}, piece) : piece));

function typeOf(schema) {
  if (schema.$ref) return resolved(schema).title;
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.map(value => JSON.stringify(value)).join(" | ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.additionalProperties?.constructor === Object ? `map of ${typeOf(schema.additionalProperties)}` : schema.type ?? "any";
}

function fields({ properties = {}, required = [] }, above = []) {
  return make("dl", { className: "fields" }, Object.entries(properties).flatMap(([name, schema]) => {
    const inner = schema.items ?? schema;
    const usual = "default" in schema ? `, by default ${JSON.stringify(schema.default)}` : required.includes(name) ? "" : ", optional";
    return [make("dt", {}, make("code", {}, name)), make("dd", {},
      make("div", {}, withCode(schema.description)), make("small", {}, typeOf(schema), usual),
      inner.$ref && !above.includes(inner.$ref) && fields(resolved(inner), [...above, inner.$ref]))];
  }));
}

function trial(method, path, parameters, content) {
  const inputs = parameters.map(({ name }) => make("input", { name, size: 14 }));
  const example = content["application/json"] && resolved(content["application/json"].schema).examples[0];
  const body = example && make("textarea", { ariaLabel: "Body", rows: 8, spellcheck: false, value: JSON.stringify(example, null, 2) });
  const file = content["application/octet-stream"] && make("input", { type: "file", ariaLabel: "Body" });
  const answer = make("pre", { tabIndex: 0 });
  async function send() {
    const query = new URLSearchParams(inputs.filter(input => input.value).map(input => [input.name, input.value]));
    const address = path.replace(/{(\w+)}/g, (_, name) => {
      const value = query.get(name);
      query.delete(name);
      return encodeURIComponent(value);
    });
    answer.textContent = "Waiting…";
    const headers = { "Content-Type": Object.keys(content)[0] ?? "" };
    const response = await fetch(`${address}?${query}`, { method, headers, body: body?.value ?? file?.files[0] });
    answer.textContent = `${response.status} ${response.headers.get("Content-Type")}\n\n`;
    if (response.headers.get("Content-Type") === "application/json") return answer.append(JSON.stringify(await response.json(), null, 2));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) answer.append(read.value);
  }
  return [
    make("div", { className: "row" }, file, inputs.map(input => make("label", { className: "field" }, input.name, input))),
    body,
    make("button", { className: "primary", onclick: () => send().catch(error => answer.append(`\n${error.message}`)) }, "Send"),
    answer,
  ];
}

function operation(method, path, { description: purpose, parameters = [], requestBody, responses }) {
  const content = requestBody?.content ?? {};
  const asked = content["application/json"]?.schema, answered = responses[200].content?.["application/json"]?.schema;
  const section = (title, ...children) => [make("h3", {}, title), ...children.flat()];
  return make("details", { className: "operation" },
    make("summary", {}, make("b", {}, method), make("code", {}, path), make("small", {}, withCode(purpose))),
    make("div", {},
      parameters.length > 0 && section("In the address", fields({
        properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
        required: parameters.filter(({ required }) => required).map(({ name }) => name),
      })),
      asked && section("Body", fields(resolved(asked))),
      answered?.$ref && section("Answer", fields(resolved(answered))),
      section("Refusals", make("dl", { className: "fields" }, Object.entries(responses).slice(1).flatMap(([code, refusal]) =>
        [make("dt", {}, make("code", {}, code)), make("dd", {}, refusal.description)]))),
      section("Try it", trial(method, path, parameters, content))));
}

$("reference").append(...description.info.description.split("\n\n").map(text => make("p", {}, withCode(text))));
const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, details]) => [method.toUpperCase(), path, details]));
for (const [tag, group] of Map.groupBy(operations, ([, , details]) => details.tags[0])) {
  $("reference").append(make("h2", {}, tag), ...group.map(each => operation(...each)));
}
