// Runs before the page is drawn, and unpacks the page's script, which travels gzipped. Go takes longest to
// start, so a page with a model launches that first, and hands it to the script.
import { fromBase64, inflate } from "./base64.js";
import { embedded, whole } from "./carried.js";
import { launch } from "./launch.js";
import { startTheme } from "./theme.js";

/** The style sheet shows the picture for browsers without scripts unless this says otherwise. */
const page = document.documentElement.dataset;

async function runScript() {
  const script = Object.assign(document.createElement("script"), { launched: "model" in page ? launch("#program") : null });
  const zipped = fromBase64(embedded(await whole("#script")));
  // The content security policy has the hash of this text.
  script.text = new TextDecoder().decode(await inflate(zipped));
  document.head.append(script);
}

startTheme();
page.state = "starting";
runScript().catch((problem) => {
  page.state = "failed";
  document.getElementById("static-reason")?.replaceChildren(`The interactive viewer could not start: ${problem}.`);
});
