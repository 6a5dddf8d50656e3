// Has chc_ref record a run, in a worker that starts on the first call.

const WORKER = new URL("worker.js", document.currentScript.src);

class Python {
  #worker = null;
  ready = false;

  constructor(files) {
    this.files = files;
  }

  // One call at a time. Resolves to the steps.
  record({ points, eps, threshold }) {
    return new Promise((resolve, reject) => {
      this.#worker ??= new Worker(WORKER, { type: "module" });
      this.#worker.onerror = () => {
        this.#worker.terminate();
        this.#worker = null; // the next call tries afresh
        this.ready = false;
        reject(new Error("the worker failed"));
      };
      this.#worker.onmessage = ({ data }) => {
        this.ready = true;
        resolve(JSON.parse(data));
      };
      const request = JSON.stringify({ points, eps, threshold });
      this.#worker.postMessage({ request, files: this.ready ? null : this.files });
    });
  }
}
