// The theme's search reads a leading dash as "without", so it could never find -1 or --scale.
// It has no setting for that, so the search box hands it such dashes escaped.
{
  const box = document.querySelector("[data-md-component=search-query]");
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  const DASH = String.raw`\\\-`; // the query is unescaped twice
  Object.defineProperty(box, "value", {
    get: () => get.call(box).replace(/\b-/g, " ").replaceAll("-", DASH),
    set,
  });
}
