#!/bin/sh
# A compiler launcher. It compiles a fetched Matchwood from the folder that its own build would use, so that each
# path is the same relative one as in that build, and ccache can answer with its objects.
case "$*" in *"/matchwood-build/"*) cd "$FETCHED_BUILD_FOLDER" || exit ;; esac
exec ccache "$@"
