// Runs support/recording.py and chc_ref under Pyodide, off the page's thread.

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
  } catch (error) {
    reportError(error); // a rejected promise would never reach the page
  }
};
