// Which slice an address opens.
import { expect, test } from "vitest";
import { chosenSlice } from "./view";

const scored = { shape: [10, 20, 30], worst_slices: { sagittal: 1, coronal: 2, axial: 3 } };

test.each([
  ["", "axial", 3],
  ["plane=coronal", "coronal", 2],
  ["plane=sagittal&slice=0", "sagittal", 0],
  ["plane=sagittal&slice=25", "sagittal", 9],
  ["plane=constructor&slice=-1", "axial", 3],
  ["slice=many", "axial", 3],
])("?%s opens %s slice %i", (query, plane, position) => {
  expect(chosenSlice(new URLSearchParams(query), scored)).toMatchObject({ plane, position });
});
