// Has chc_ref record a run, in a worker that starts on the first call.

const WORKER = new URL("worker.js", document.currentScript.src);
const PATIENCE = 30_000; // milliseconds without a sign of life from the worker

class Python {
  #worker = null;
  ready = false;

  constructor(files) {
    this.files = files;
  }

  // One call at a time. Resolves to the steps.
  record({ points, eps, threshold, mode }) {
    return new Promise((resolve, reject) => {
      let watchdog;
      const fail = () => {
        clearTimeout(watchdog);
        this.#worker?.terminate();
        this.#worker = null; // the next call tries afresh
        this.ready = false;
        reject(new Error("the worker failed"));
      };
      this.#worker ??= new Worker(WORKER, { type: "module" });
      this.#worker.onerror = fail;
      this.#worker.onmessage = ({ data }) => {
        clearTimeout(watchdog);
        if (data === "failed") return fail();
        if (data === "loading") return (watchdog = setTimeout(fail, PATIENCE));
        this.ready = true;
        resolve(JSON.parse(data));
      };
      watchdog = setTimeout(fail, PATIENCE);
      const request = JSON.stringify({ points, eps, threshold, mode });
      this.#worker.postMessage({ request, files: this.ready ? null : this.files });
    });
  }
}
