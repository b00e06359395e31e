"""Commands that release a package, an image or a release to other people."""

from itertools import pairwise

from wakeline.process.vocabulary import vocabulary

_PUBLISH_SUBCOMMAND = """npm pnpm yarn bun deno jsr lerna changeset vsce ovsx cargo poetry uv hatch flit pdm
    maturin rye gradle gradlew sbt"""
_IMAGE_TOOLS = ("docker", "podman")
# Each program with the subcommands that publish.
_PUBLISHING: dict[str, list[tuple[str, ...]]] = {
    **{program: [("publish",)] for program in _PUBLISH_SUBCOMMAND.split()},
    **{program: [("push",), ("image", "push"), ("compose", "push")] for program in _IMAGE_TOOLS},
    **{program: [("push",)] for program in ("gem", "helm", "nuget", "buildah", "oras")},
    **{program: [("upload",)] for program in ("twine", "stack", "anaconda", "hf", "huggingface-cli")},
    **{program: [("release", "create"), ("release", "upload")] for program in ("gh", "glab")},
    **{program: [("pub", "publish")] for program in ("dart", "flutter")},
    **{program: [("deploy",), ("release:perform",)] for program in ("mvn", "mvnw")},
    "yarn": [("publish",), ("npm", "publish")],
    "dotnet": [("nuget", "push")],
    "mix": [("hex.publish",)],
    "pod": [("trunk", "push")],
    "goreleaser": [("release",)],
}
_BEFORE_THE_SUBCOMMAND = vocabulary("run clean build package verify workspaces")
_VALUED = vocabulary("-C -R -w -p --filter --prefix --cwd --dir --workspace --repo --context --directory")
_REHEARSALS = vocabulary("--dry-run --dry-run=true --dryrun --dry --snapshot --draft --help -h")


def publishes(words: list[str]) -> bool:
    """`words` is a command without its wrappers."""
    if words[0] not in _PUBLISHING or not _REHEARSALS.isdisjoint(words):
        return False
    if words[0] in _IMAGE_TOOLS and words[1:2] in (["run"], ["build"], ["buildx"]):
        return words[1] != "run" and "--push" in words
    operands = tuple(
        word
        for before, word in pairwise(words)
        if not word.startswith(("-", "+")) and before not in _VALUED and word not in _BEFORE_THE_SUBCOMMAND
    )
    return any(operands[: len(subcommand)] == subcommand for subcommand in _PUBLISHING[words[0]])
