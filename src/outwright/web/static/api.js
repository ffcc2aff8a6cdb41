const UNREACHABLE = "Can't reach Outwright. Check that it is still running; your work is kept here.";

/** The server's limits, once they are known. */
export const server = {};

/** A Blob is sent as the body, with `fields` in the query; otherwise the fields are the body. */
export async function request(path, { fields, file, method, signal } = {}) {
  if (file?.size > server.max_upload) {
    throw new Error(`${file.name} is over the limit of ${server.max_upload / 1e6} MB. Split it, or raise --max-upload.`);
  }
  const query = file ? `?${new URLSearchParams({ ...fields, name: file.name })}` : "";
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const response = await reaching(fetch(`/api/${path}${query}`, {
    method: method ?? (fields || file ? "POST" : "GET"),
    headers: { "Content-Type": file ? "application/octet-stream" : "application/json" },
    body: file ?? JSON.stringify(fields, wellFormed),
    signal,
  }));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered with status ${response.status}.`);
}

export const json = async (path, options) => (await request(path, options)).json();
export const text = async (path, options) => (await request(path, options)).text();
export const blob = async (path, options) => (await request(path, options)).blob();

/** The result of slow work, whose events go to `onEvent` as they come. */
export async function stream(path, { fields, onEvent, ...options }) {
  const response = await request(path, { ...options, fields: { ...fields, stream: true } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reaching(reader.read());
    if (done) throw new Error(UNREACHABLE);
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const event of lines.map(line => JSON.parse(line))) {
      if (event.event === "result") return event.result;
      if (event.event === "error") throw new Error(event.error);
      onEvent?.(event);
    }
  }
}

function reaching(promise) {
  return promise.catch(error => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
}
