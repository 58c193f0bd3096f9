import { render } from "preact";
import { App } from "./shell/App.tsx";
import { catalog, followScenario } from "./state/inspection.ts";
import { isLink } from "./state/link.ts";
import { attempt } from "./state/notice.ts";
import { openLast, openLink } from "./state/opening.ts";
import { followInspection } from "./state/result.ts";
import { helper } from "./state/scenario.ts";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/form.css";
import "./styles/result.css";
import "./styles/overlays.css";

async function openFirst(): Promise<void> {
  try {
    await (isLink(location.hash) ? openLink() : openLast());
  } catch (error) {
    await openLast();
    throw error;
  } finally {
    catalog.value = await helper.ask({ kind: "catalog" });
  }
}

followScenario();
followInspection();
attempt(openFirst());
addEventListener("hashchange", () => attempt(openLink()));
render(<App />, document.body);
