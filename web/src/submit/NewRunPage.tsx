// Queue a run from a form.

export function NewRunPage() {
  return <h1>New run</h1>;
}
