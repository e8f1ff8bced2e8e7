// Matchwood through FetchContent, from a git repository that holds the working tree as it is now.
import assert from "node:assert/strict";
import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { compile, configure, run, sameAsThisBuild, scratch, source, testDependents } from "./projects.js";

// They would look like flags that Matchwood imposes.
delete process.env.CXXFLAGS;

const repository = join(scratch, "matchwood.git");
const fetched = join(scratch, "fetched");
const fromGit = [`-DMATCHWOOD_GIT=file://${repository}`, `-DFETCHCONTENT_BASE_DIR=${fetched}`];

await run("git", "init", "--bare", "--initial-branch=main", repository);
const git = ["--git-dir", repository, "--work-tree", source, "-c", "user.name=test", "-c", "user.email="];
await run("git", ...git, "add", "--all");
await run("git", ...git, "commit", "--no-gpg-sign", "--no-verify", "--message", "The working tree");

test("a subproject imposes no flags, and brings no tests, examples or installed files", async () => {
  const flags = ["-DPART=server", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"];
  const folder = await configure("tests/package/game", ...fromGit, ...flags);
  const commands = JSON.parse(readFileSync(join(folder, "compile_commands.json")));
  const own = commands.find(({ file }) => file === join(dirname(folder), "server.cpp")).command;
  assert.deepEqual(own.match(/(?<= )-(?!I|isystem|o |c |std=gnu\+\+20 )\S+/g), null);
  for (const { file } of commands)
    assert.doesNotMatch(file, /matchwood-src\/(tests|examples|.*benchmarks)\//);
  assert.doesNotMatch(await run("ninja", "-C", folder, "-t", "commands", "all"), /matchwood-load/);
  await run("cmake", "--install", folder, "--prefix", join(scratch, "prefix"));
  assert.ok(!existsSync(join(scratch, "prefix")));
});

// Compiling the libraries again takes minutes. So they are given the flags of this build, and their
// build folder moves to where a preset has it. ccache then has every object whose source is really the same.
const home = join(fetched, "matchwood-src/build/release");
Object.assign(process.env, { FETCHED_BUILD_FOLDER: home, CCACHE_BASEDIR: scratch });
const cached = [
  `-DCMAKE_CXX_COMPILER_LAUNCHER=${source}/tests/package/at_home.sh`,
  `-DCMAKE_PROJECT_matchwood_INCLUDE=${source}/cmake/development.cmake`,
  ...sameAsThisBuild("CMAKE_BUILD_TYPE", "CMAKE_CXX_FLAGS", "CMAKE_COMPILE_WARNING_AS_ERROR"),
  ...sameAsThisBuild("CMAKE_UNITY_BUILD", "CMAKE_UNITY_BUILD_BATCH_SIZE"),
];

testDependents(async (project, ...flags) => {
  const folder = await configure(project, ...fromGit, ...cached, ...flags);
  const libraries = join(fetched, "matchwood-build");
  if (!lstatSync(libraries).isSymbolicLink()) {
    mkdirSync(dirname(home));
    renameSync(libraries, home);
    symlinkSync(home, libraries);
  }
  await compile(folder);
  return folder;
});
