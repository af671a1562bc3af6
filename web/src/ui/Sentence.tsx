// A message from the server, with what it puts in `backticks` shown as code.

export function Sentence({ text }: { text: string }) {
  const ended = /[.!?]\s*$/.test(text) ? text : `${text}.`;
  return ended.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? <code key={n}>{part}</code> : part));
}
