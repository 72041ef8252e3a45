// The page that the test asked for, of those in one bundle.
export const main = document.querySelector("main");
export const PAGE = main.dataset.page;

/** Adds to the application's state, which the page's output element shows as JSON. */
export function show(fields) {
  const output = document.querySelector("output");
  output.value = JSON.stringify({ ...JSON.parse(output.value || "{}"), ...fields });
}
