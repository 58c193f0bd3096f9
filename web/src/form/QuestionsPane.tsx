import type { JSX } from "preact";
import { catalog, inspection, values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { STARTERS, openStarter } from "../state/opening.ts";
import { slot } from "../state/scenario.ts";
import { reveal } from "../state/view.ts";
import { Events } from "./Events.tsx";
import { Files } from "./Files.tsx";
import { Libraries } from "./Libraries.tsx";
import { Limits } from "./Limits.tsx";
import { Clients, Homes, Users } from "./People.tsx";
import { Thresholds } from "./Thresholds.tsx";
import { Workloads } from "./Workloads.tsx";
import { isMap, isOn } from "./values.ts";

export function QuestionsPane(): JSX.Element {
  const isBroken = inspection.value !== null && !isMap(inspection.value.values);
  return (
    <section class="pane questions" aria-label="Questions">
      <Starters />
      {isMap(values.value) && (
        <div key={slot.value} inert={isBroken}>
          <Users />
          <Homes />
          <Clients />
          <Limits />
          <Libraries />
          <Workloads />
          <Events />
          <Thresholds />
          <Files />
        </div>
      )}
      {isBroken && (
        <p class="banner">
          The questions wait until the YAML can be read.{" "}
          <button type="button" class="quiet" onClick={() => reveal(inspection.value?.errors[0]?.range ?? [0, 0])}>
            Show the error
          </button>
        </p>
      )}
      <p class="hint footnote">
        Everything runs in this browser, and nothing is sent anywhere. To run your game's own Luau scripts or audit its
        saves, use the quotasim program.
      </p>
      <p class="hint footnote">
        quotasim {catalog.value?.version}. <a href="./licences.txt">Licences of the page's libraries</a>
      </p>
    </section>
  );
}

function Starters(): JSX.Element {
  const current = values.value && (STARTERS.find((starter) => isOn(values.value, starter.platform)) ?? STARTERS.at(-1));
  return (
    <fieldset>
      <legend>What are you planning?</legend>
      <div class="starters">
        {STARTERS.map((starter) => (
          <button
            key={starter.title}
            type="button"
            title={starter.about}
            aria-pressed={starter === current}
            onClick={() => {
              if (starter !== current) attempt(openStarter(starter));
            }}
          >
            {starter.title}
          </button>
        ))}
      </div>
      <p class="hint">The answers below are examples until you replace them with your own.</p>
    </fieldset>
  );
}
