// Light or dark: the system's choice, or the other one if the user has switched since.

const system = matchMedia("(prefers-color-scheme: dark)");
let switched = false;

function apply() {
  document.documentElement.dataset.theme = system.matches !== switched ? "dark" : "light";
}

export function followSystemTheme() {
  system.addEventListener("change", () => {
    switched = false;
    apply();
  });
  apply();
}

export function switchTheme() {
  switched = !switched;
  apply();
}
