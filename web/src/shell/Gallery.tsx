// The dialog that opens a starting scenario, a saved one, or an example.

import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import examples, { type Example } from "virtual:examples";
import { attempt } from "../state/notice.ts";
import { STARTERS, openStarter } from "../state/opening.ts";
import { isSaved, open, openSaved, slot } from "../state/scenario.ts";
import { type Saved, allSaved, forget } from "../state/storage.ts";
import { isGalleryOpen } from "../state/view.ts";
import { FilePicker } from "./FilePicker.tsx";

export function Gallery(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const isOpen = isGalleryOpen.value;
  useEffect(() => {
    if (isOpen) dialog.current?.showModal();
    else dialog.current?.close();
  }, [isOpen]);
  const close = (): boolean => (isGalleryOpen.value = false);
  return (
    <dialog
      ref={dialog}
      aria-labelledby="gallery-title"
      onClose={close}
      onClick={(event) => event.target === dialog.current && close()}
    >
      {isOpen && (
        <div class="gallery">
          <div class="row spread">
            <h2 id="gallery-title">Open a scenario</h2>
            <span class="row">
              <FilePicker label="Open a file" />
              <button type="button" onClick={close}>
                Close
              </button>
            </span>
          </div>
          <h3>Start anew</h3>
          <ul class="cards">
            {STARTERS.map((starter) => (
              <Card key={starter.title} {...starter} open={() => openStarter(starter)} />
            ))}
          </ul>
          {isSaved.value && <OwnScenarios />}
          <h3>Examples</h3>
          <ul class="cards" aria-label="Examples">
            {examples.map((example) => (
              <Card
                key={example.name}
                title={example.title}
                about={example.question}
                open={() => openExample(example)}
              />
            ))}
          </ul>
        </div>
      )}
    </dialog>
  );
}

function openExample({ name, text, files }: Example): void {
  open({ name, text, files: files.map((file) => ({ name: file.name, blob: new Blob([file.text]) })) });
}

function OwnScenarios(): JSX.Element | null {
  const [own, setOwn] = useState(() => allSaved().filter((saved) => saved.isOwn));
  function remove(saved: Saved): void {
    if (!confirm(`Delete ${saved.name} from this browser?`)) return;
    attempt(forget(saved.id));
    setOwn(own.filter((other) => other !== saved));
  }
  if (own.length === 0) return null;
  const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  return (
    <>
      <h3>Saved in this browser</h3>
      <ul class="cards" aria-label="Saved in this browser">
        {own.map((saved) => (
          <Card
            key={saved.id}
            title={saved.name}
            about={saved.id === slot.value?.id ? "Open now" : when.format(saved.savedAt)}
            open={() => openSaved(saved)}
          >
            {saved.id !== slot.value?.id && (
              <button
                type="button"
                class="quiet icon"
                aria-label={`Delete ${saved.name}`}
                onClick={() => remove(saved)}
              >
                ×
              </button>
            )}
          </Card>
        ))}
      </ul>
    </>
  );
}

interface CardProps {
  title: string;
  about: string;
  open: () => Promise<void> | void;
  children?: JSX.Element | false;
}

function Card({ title, about, open, children }: CardProps): JSX.Element {
  function choose(): void {
    isGalleryOpen.value = false;
    attempt(Promise.resolve(open()));
  }
  return (
    <li>
      <button type="button" class="card" onClick={choose}>
        <b>{title}</b> <span class="hint">{about}</span>
      </button>
      {children}
    </li>
  );
}
