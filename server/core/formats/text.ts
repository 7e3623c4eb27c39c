/** Spells out control, direction and other invisible characters, so that a person sees what a machine would. */
export function visible(text: string): string {
  return text.replace(/(?![\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu, (char) => {
    const point = char.codePointAt(0) ?? 0;
    return `‹U+${point.toString(16).toUpperCase().padStart(4, '0')}›`;
  });
}
