// Sends a file or a folder to be imported, and follows its progress.

import { Refusal, call } from "../../lib/api.js";
import { zip } from "../../lib/zip.js";

// The server decides what it reads. Any other file is sent empty, only so that the report lists it.
const READ = /\.(csv|tsv|tab|xlsx|xlsm|jsonl?|ndjson|mdx?|markdown|te?xt|html?|docx|pdf)$/i;
const NOT_CONTENT = /\/(\.|~\$|__MACOSX|node_modules)/;
const [MOST_FILES, LARGEST] = [10_000, 128 * 2 ** 20];

/** Read once, so that what is imported is what was previewed, even if a file is saved again meanwhile. */
export async function chosen(file, folder) {
  if (file) return { filename: file.name, body: new Blob([await file.arrayBuffer()]) };
  if (!folder.length) throw new Refusal("Choose a file or a folder.", { param: "file" });
  const files = folder.filter(({ webkitRelativePath }) => !NOT_CONTENT.test(webkitRelativePath));
  const size = files.reduce((sum, each) => sum + (READ.test(each.name) ? each.size : 0), 0);
  if (files.length > MOST_FILES || size > LARGEST) {
    throw new Refusal("A folder may hold 10,000 files and 128 MiB to read. Import it in parts.");
  }
  const contents = [];
  for (const each of files) {
    const path = each.webkitRelativePath.replace(/^[^/]*/, "folder");
    contents.push([path, new Uint8Array(READ.test(each.name) ? await each.arrayBuffer() : 0)]);
  }
  return { filename: folder[0].webkitRelativePath.split("/")[0], body: zip(contents) };
}

export async function upload(project, body, query, onProgress) {
  const headers = { Accept: "application/x-ndjson" };
  const response = await call("POST", "/beliefs/import", { project, body, query, headers });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Refusal("The server did not say how the import ended. It is safe to run it again.");
    const lines = (unread + value).split("\n");
    unread = lines.pop();
    for (const { progress, report, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw new Refusal(error.message, error);
      if (report) return report;
      onProgress(progress);
    }
  }
}
