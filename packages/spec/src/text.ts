/** Whether a Postgres `text` column can hold it unchanged. */
export function isStorableText(text: string): boolean {
  return !text.includes("\0") && text.isWellFormed();
}
