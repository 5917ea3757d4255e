// The daemon joins the files of this folder in one scope, this one last, and runs them in an
// isolated world of each frame. So a page can neither see them nor change the built-ins they use.

Object.assign(globalThis, {
  canopyProbe: {
    ...{ read, has, mark, earlyChanges, changes },
    ...{ factsOf, factsAt, stock, view },
    ...{ sight, sightThrough, hasMouse, scrollNear, scrollAt },
    ...{ giveFocus, beginFill, endFill, takesFiles, giveFiles },
  },
});
