// A copy button on each block of code, and one for all of a page's Python.
{
  // Of a Python session, only what was typed can be run.
  function runnable(code) {
    const lines = code.textContent.split("\n");
    const typed = lines.filter((line) => /^(>>>|\.\.\.)( |$)/.test(line));
    return typed.length && lines[0] === typed[0] ? `${typed.map((line) => line.slice(4)).join("\n")}\n` : code.textContent;
  }

  function copyButton(name, blocks) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "copy", textContent: name });
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(blocks.map(runnable).join("\n"));
        button.textContent = "Copied";
      } catch {
        button.textContent = "Select it to copy";
      }
      setTimeout(() => (button.textContent = name), 1500);
    });
    return button;
  }

  for (const code of document.querySelectorAll("article .highlight:not(.no-copy, .doc-signature) pre > code")) {
    code.parentNode.before(copyButton("Copy", [code]));
  }
  const python = [...document.querySelectorAll("article .example.python pre > code")];
  for (const note of document.querySelectorAll("article .continues.python")) {
    const block = note.nextElementSibling.querySelector("pre > code");
    note.append(" ", copyButton("Copy all down to here", python.slice(0, python.indexOf(block) + 1)));
  }
}
