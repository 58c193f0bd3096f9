// Takes the files that are dropped anywhere on the page.

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { attempt } from "../state/notice.ts";
import { addFiles } from "../state/opening.ts";

export function DropZone(): JSX.Element | null {
  const [isDragging, setDragging] = useState(false);
  useEffect(() => {
    const enter = (event: DragEvent): void => setDragging(event.dataTransfer?.types.includes("Files") ?? false);
    addEventListener("dragenter", enter);
    return () => removeEventListener("dragenter", enter);
  }, []);
  function drop(event: DragEvent): void {
    event.preventDefault();
    setDragging(false);
    attempt(addFiles([...(event.dataTransfer?.files ?? [])]));
  }
  if (!isDragging) return null;
  // It covers the page, so that neither the editor nor the report's frame takes the file.
  return (
    <div
      class="drop-zone"
      onDragOver={(event) => event.preventDefault()}
      onDragLeave={() => setDragging(false)}
      onDrop={drop}
    >
      <p>Drop a scenario, a curve of users or a log of calls</p>
    </div>
  );
}
