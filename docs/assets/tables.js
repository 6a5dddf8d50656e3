// Fits each table to the page: as it is, with upright headings, or as a card for each row.
// site.css draws the three.
for (const table of document.querySelectorAll("article table:not([class])")) {
  const names = [...table.querySelectorAll("th")].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.column = names[cell.cellIndex] ?? "";

  const column = table.closest("details, article");
  const fit = () => {
    for (const layout of ["plain", "upright", "cards"]) {
      table.dataset.layout = layout;
      if (table.scrollWidth <= table.clientWidth && table.offsetWidth <= column.clientWidth) break;
    }
  };
  fit();
  addEventListener("resize", fit);
  column.addEventListener("toggle", fit);
}
