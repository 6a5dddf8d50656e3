// A search reads a leading dash as "without", so it could never find -1 or --scale.
// So a dash that starts a word becomes a minus sign as it is typed.
addEventListener("input", ({ target }) => {
  if (!target.closest("[role=search]") || !/(^|[\s−])-/.test(target.value)) return;
  const place = target.selectionStart;
  target.value = target.value.replace(/(?<=^|[\s−])-+/g, (dashes) => "−".repeat(dashes.length));
  target.setSelectionRange(place, place);
}, { capture: true });
