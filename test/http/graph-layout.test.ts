import { expect, test } from "vitest";
import { layOut, NODE } from "../../adapters/console/client/parts/graph-layout.js";

/** Each step is a letter, and each edge two. */
const draw = (steps, forward, back = []) => {
  const edges = [
    ...forward.map(([from, to]) => ({ from, to })),
    ...back.map(([from, to]) => ({ from, to, back: true })),
  ];
  return layOut({ nodes: [...steps].map((id) => ({ id })), edges }, "again");
};

test.each([
  ["abc", [], "abc"],
  ["abcd", ["ab", "cd"], "ac"],
  ["abcd", ["ad", "bd", "cd"], "abc"],
  ["abcd", ["ab", "ac", "ad"], "bcd"],
])("steps that are side by side are in the file's order: %s with %j", (steps, edges, row) => {
  const { centres } = draw(steps, edges);
  expect([...row].toSorted((one, other) => centres.get(one).x - centres.get(other).x).join("")).toBe(row);
});

test("an edge back passes behind no step", () => {
  const { centres, edges } = draw("abcd", ["ac", "bc", "bd"], ["ca"]);
  const { path } = edges.find(({ back }) => back);
  const points = [...path.matchAll(/([\d.]+) ([\d.]+)/g)].map(([, x, y]) => ({ x: Number(x), y: Number(y) }));
  const crossed = [...centres].filter(([, centre]) =>
    points.slice(1).some((end, index) => {
      const overlaps = (axis, size) =>
        Math.max(end[axis], points[index][axis]) > centre[axis] - size / 2 &&
        Math.min(end[axis], points[index][axis]) < centre[axis] + size / 2;
      return overlaps("x", NODE.width) && overlaps("y", NODE.height);
    }),
  );
  expect([points.length > 3, crossed]).toEqual([true, []]);
});
