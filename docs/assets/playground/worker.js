// Runs support/recording.py and chc_ref under Pyodide, off the page's thread.

// Pyodide waits for ever if a download breaks off. So each is read here, and the page is told.
const plainFetch = fetch;
self.fetch = async (...request) => {
  try {
    const response = await plainFetch(...request);
    if (!response.ok) throw new Error(response.statusText);
    const [reader, parts] = [response.body.getReader(), []];
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      parts.push(part.value);
      postMessage("loading");
    }
    return new Response(new Blob(parts), response);
  } catch (error) {
    postMessage("failed");
    throw error;
  }
};

async function start(files) {
  const { loadPyodide } = await import("../pyodide/pyodide.mjs");
  const python = await loadPyodide();
  python.FS.mkdir("chc_ref");
  for (const [name, source] of Object.entries(files)) python.FS.writeFile(name, source);
  return python.pyimport("recording");
}

let recording;
onmessage = async ({ data }) => {
  try {
    recording ??= await start(data.files);
    postMessage(recording.answer(data.request));
  } catch {
    postMessage("failed"); // a rejected promise would never reach the page
  }
};
