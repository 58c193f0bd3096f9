// The form's controls. Each shows one value of the YAML, and writes it back.

import { computed } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { contextAt } from "../editor/context.ts";
import type { Value } from "../engine/protocol.ts";
import { Sentence } from "../shell/Sentence.tsx";
import { inspection, values } from "../state/inspection.ts";
import { attempt } from "../state/notice.ts";
import { change } from "../state/scenario.ts";
import { type Path, definitionOf, setting, spelled, textAt, valueAt } from "./values.ts";

/** A pause in typing. */
const DELAY_MS = 350;

/** The engine's errors by the path that they point at. */
const errors = computed(() => {
  const { errors = [], of } = inspection.value ?? {};
  const entries = errors.flatMap(({ range, message, remarks }) => {
    const context = range && of && contextAt(of.text, range[0]);
    return context ? [[spelled(context.path).toLowerCase(), [message, ...remarks].join("; ")] as const] : [];
  });
  return new Map(entries.toReversed());
});

interface Labelled {
  label: string;
  hint?: string | undefined;
}

interface InputProps extends Labelled {
  value: string;
  path: Path;
  placeholder?: string | undefined;
  /** Gives the settings for a new value. */
  write: (text: string) => string[];
  isWide?: boolean;
  children?: ComponentChildren;
}

export function Input({ label, hint, value, path, placeholder, write, isWide, children }: InputProps): JSX.Element {
  const id = useId();
  // What is being typed, until the YAML has it and the focus has left.
  const [draft, setDraft] = useState<string | null>(null);
  const input = useRef<HTMLInputElement>(null);
  const pending = useRef<{ timer: number; text: string } | null>(null);
  useEffect(() => {
    if (document.activeElement !== input.current) setDraft(null);
  }, [value]);

  function commit(): void {
    if (!pending.current) return;
    clearTimeout(pending.current.timer);
    attempt(change(write(pending.current.text)));
    pending.current = null;
  }
  function type(typed: string): void {
    setDraft(typed);
    clearTimeout(pending.current?.timer);
    const text = typed.trim();
    // An emptied field is usually about to be filled again, so it counts only when the focus leaves.
    pending.current = { text, timer: text ? window.setTimeout(commit, DELAY_MS) : 0 };
  }
  function leave(): void {
    if (!pending.current || pending.current.text === value) setDraft(null);
    commit();
  }

  const error = errors.value.get(spelled(path).toLowerCase());
  const remark = error ?? hint;
  return (
    <div class={isWide ? "field wide" : "field"}>
      <label for={id}>{label}</label>
      <span class="control">
        <input
          id={id}
          ref={input}
          value={draft ?? value}
          placeholder={placeholder}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          aria-invalid={error !== undefined}
          aria-describedby={remark && `${id}-remark`}
          onInput={(event) => type(event.currentTarget.value)}
          onChange={commit}
          onBlur={leave}
        />
        {children}
      </span>
      {remark && (
        <p id={`${id}-remark`} class={error ? "hint error" : "hint"}>
          <Sentence text={remark} />
        </p>
      )}
    </div>
  );
}

interface FieldProps extends Labelled {
  path: Path;
  /** If there is one, the field is shown even though the YAML lacks the value, and an empty answer removes it. */
  placeholder?: string | undefined;
}

/** A single value. One that the YAML gives as a list or a map is left to the editor. */
export function Field({ path, placeholder, ...labelled }: FieldProps): JSX.Element | null {
  const defined = definitionOf(values.value, path);
  const value = valueAt(values.value, defined) ?? (placeholder === undefined ? null : "");
  if (typeof value !== "string") return null;
  const isRemovable = placeholder !== undefined && defined === path;
  const write = (text: string): string[] => {
    if (text || !isRemovable) return [setting(defined, text)];
    return value ? [setting(path, null)] : [];
  };
  return <Input {...labelled} {...{ value, placeholder, write }} path={defined} />;
}

interface SelectProps extends Labelled {
  value: string;
  /** Each option's value and label. */
  options: [string, string][];
  onChoose: (value: string) => Promise<unknown>;
}

export function Select({ label, hint, value, options, onChoose }: SelectProps): JSX.Element {
  const id = useId();
  const known = options.find(([option]) => option.toLowerCase() === value.toLowerCase());
  return (
    <div class="field wide">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={known?.[0] ?? value}
        aria-describedby={hint && `${id}-remark`}
        onChange={(event) => attempt(onChoose(event.currentTarget.value))}
      >
        {!known && <option value={value}>As written in the YAML</option>}
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      {hint && (
        <p id={`${id}-remark`} class="hint">
          <Sentence text={hint} />
        </p>
      )}
    </div>
  );
}

/** One of several names, if the YAML has a name at `path`. */
export function NameField({
  path,
  names,
  ...labelled
}: Labelled & { path: Path; names: string[] }): JSX.Element | null {
  const value = textAt(values.value, path);
  if (value === undefined) return null;
  const all = names.some((name) => name.toLowerCase() === value.toLowerCase()) ? names : [value, ...names];
  const options = all.map((name): [string, string] => [name, name]);
  return <Select {...labelled} {...{ value, options }} onChoose={(name) => change([setting(path, name)])} />;
}

/** One of several ready-made values. */
export function PresetField({
  path,
  presets,
  ...labelled
}: Labelled & { path: Path; presets: [Value, string][] }): JSX.Element {
  const options = presets.map(([preset, text]): [string, string] => [JSON.stringify(preset), text]);
  const value = JSON.stringify(valueAt(values.value, path) ?? null);
  return <Select {...labelled} {...{ value, options }} onChoose={(json) => change([`${spelled(path)}=${json}`])} />;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <fieldset>
      <legend>{title}</legend>
      {children}
    </fieldset>
  );
}
