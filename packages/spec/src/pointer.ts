export type Path = readonly (string | number)[];

/** An RFC 6901 pointer. With no segments it is "", the whole document. */
export function pointer(...segments: Path): string {
  return segments.map((segment) => `/${String(segment).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}
