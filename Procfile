web: secondkey serve
worker: secondkey worker
