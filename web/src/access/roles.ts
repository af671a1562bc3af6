// What each role may do, in a sentence.
import type { Schemas } from "../api/types";

export type Role = Schemas["Token"]["role"];

export const ROLES: Record<Role, string> = {
  viewer: "May read and download everything, and change nothing.",
  member: "May read, submit, change and delete runs and data sets, everyone’s included.",
  worker: "May claim jobs and report on them, and nothing else.",
  admin: "May do everything, and manage tokens.",
};
