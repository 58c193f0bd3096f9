import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { attempt } from "../state/notice.ts";
import { addFiles } from "../state/opening.ts";
import { isGalleryOpen } from "../state/view.ts";

export function FilePicker({ label, class: className }: { label: string; class?: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  function add(picker: HTMLInputElement): void {
    attempt(addFiles([...(picker.files ?? [])]));
    picker.value = "";
    isGalleryOpen.value = false;
  }
  return (
    <>
      <button type="button" class={className} onClick={() => input.current?.click()}>
        {label}
      </button>
      <input type="file" ref={input} multiple hidden onChange={(event) => add(event.currentTarget)} />
    </>
  );
}
