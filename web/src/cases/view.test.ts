// Which case and slice an address opens.
import { expect, test } from "vitest";
import { chosenSlice, worstFirst } from "./view";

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

test("a column puts NaN first and cases without its class last", () => {
  const cases = ([0.9, null, 0.1, "NaN"] as const).map((dice, index) => ({
    index,
    class_dice: { core: dice },
    region_dice: { core: 0.5 },
  }));
  const order = (column: string | null) => worstFirst(cases, column).map(({ index }) => index);
  expect(order("class/core")).toEqual([3, 2, 0, 1]);
  for (const column of ["region/core", "gone", null]) expect(order(column)).toEqual([0, 1, 2, 3]);
});
