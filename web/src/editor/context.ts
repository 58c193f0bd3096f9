// Where in a scenario's tree a position is. It reads only the text before it, so unfinished YAML is fine.

export interface Context {
  /** The keys and list indices that lead to the value here, or to the map whose key is being written. */
  path: string[];
  isKey: boolean;
  /** The keys that the innermost map has before this position. */
  earlierKeys: string[];
  /** The word that ends at the position. */
  typed: string;
}

interface Level {
  kind: "map" | "list";
  /** The column of a block's keys or dashes; `null` inside brackets. */
  column: number | null;
  /** The key or index whose value is being read. */
  key: string | null;
  keys: string[];
}

const TOKEN =
  /\n *|#.*|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|-(?=\s)|[:{}[\],]|[^\s:{}[\],](?:[^\s:{}[\],]|:(?=\S)| (?=[^\s#:{}[\],]))*/g;

/** `null` inside a comment. */
export function contextAt(text: string, position: number): Context | null {
  const levels: Level[] = [];
  let [lineStart, typed, typedAt, startsLine] = [0, "", 0, true];
  const isInBrackets = (): boolean => levels.at(-1)?.column === null;
  /** The block at this column, which is opened if it is new. */
  function block(kind: Level["kind"], column: number): Level {
    const isInner = (level?: Level): boolean =>
      level !== undefined &&
      ((level.column ?? 0) > column || (level.column === column && level.kind === "list" && kind === "map"));
    while (isInner(levels.at(-1))) levels.pop();
    const last = levels.at(-1);
    if (last?.column === column && last.kind === kind) return last;
    const level = { kind, column, key: null, keys: [] };
    levels.push(level);
    return level;
  }

  for (const { 0: token, index: start } of text.slice(0, position).matchAll(TOKEN)) {
    const level = levels.at(-1);
    if (token.startsWith("\n")) {
      [lineStart, typed, startsLine] = [start + 1, "", true];
    } else if (token.startsWith("#")) {
      if (start + token.length === position) return null;
    } else if (token === ":") {
      const map = level && isInBrackets() ? level : block("map", typedAt - lineStart);
      map.key = typed.replace(/^["']|["']$/g, "");
      map.keys.push(map.key);
      [typed, startsLine] = ["", false];
    } else if (token === "-" && startsLine && !isInBrackets()) {
      nextItem(block("list", start - lineStart));
    } else if (token === "{" || token === "[") {
      levels.push({ kind: token === "{" ? "map" : "list", column: null, key: token === "{" ? null : "0", keys: [] });
      [typed, startsLine] = ["", false];
    } else if (level && isInBrackets() && ",]}".includes(token)) {
      if (token !== ",") levels.pop();
      else if (level.kind === "list") nextItem(level);
      else level.key = null;
      typed = "";
    } else {
      [typed, typedAt] = [token, start];
    }
  }

  if (startsLine && !isInBrackets()) block("map", (typed ? typedAt : position) - lineStart).key = null;
  const last = levels.at(-1);
  const path = levels.flatMap((level) => level.key ?? []);
  return {
    path,
    isKey: last?.key === null,
    earlierKeys: last?.keys ?? [],
    typed: typed && text.slice(typedAt, position),
  };
}

function nextItem(list: Level): void {
  list.key = String(Number(list.key ?? -1) + 1);
}
