// The page for each address. All are in one script, so that none fails to open in an outage.
import { AccountPage } from "../access/AccountPage";
import { useMayWrite } from "../access/session";
import { ComparePage } from "../compare/ComparePage";
import { DatasetsPage } from "../datasets/DatasetsPage";
import { RunList } from "../list/RunList";
import { QueuePage } from "../queue/QueuePage";
import { RunPage } from "../run/RunPage";
import { NewRunPage } from "../submit/NewRunPage";
import { Empty } from "../ui/states";
import { MlflowLink } from "./MlflowLink";

export function Page({ path: [section = "runs", id, tab, run] }: { path: string[] }) {
  const mayWrite = useMayWrite();
  if (section === "runs") return id ? <RunPage id={id} tab={tab} /> : <RunList />;
  if (section === "compare") return <ComparePage />;
  if (section === "new")
    return mayWrite ? (
      <NewRunPage />
    ) : (
      <Empty title="A viewer cannot queue runs">
        <p>Ask an admin for a member’s token.</p>
      </Empty>
    );
  if (section === "account") return <AccountPage />;
  if (section === "datasets") return <DatasetsPage name={id} />;
  if (section === "queue") return <QueuePage />;
  if (section === "experiments" && id) {
    return <MlflowLink experiment={id} run={tab === "runs" ? run : undefined} />;
  }
  return (
    <Empty title="There is no such page">
      <a href="#/">Go to the runs</a>
    </Empty>
  );
}
