/** What the namers of definitions, checks and parameters share. */

export const capitalise = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** The stem, or else the stem with the lowest number that makes it a new name. */
export function untaken(stem: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}${count}`;
  return name;
}
