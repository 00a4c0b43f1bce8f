#!/bin/sh
# Builds the dashboard into dist/, or into the folder given. Each page is a chunk of its own.
set -eu
cd "$(dirname "$0")"
out=${1:-dist}

rm -rf "$out.new"
node_modules/.bin/esbuild app=src/main.tsx socket=src/core/socket-worker.ts \
    --bundle --minify --splitting --format=esm --target=es2022 --log-level=warning \
    --define:MANUAL_FILES="\"$(cd ../docs && echo *.md)\"" \
    --loader:.md=text --loader:.png=file --chunk-names='chunks/[name]-[hash]' \
    --asset-names='chunks/[name]-[hash]' --public-path=/ --outdir="$out.new"
# An audio worklet, which not every browser lets import a chunk.
node_modules/.bin/esbuild src/pages/voice/capture.ts --bundle --minify --target=es2022 \
    --log-level=warning --outdir="$out.new"
cp -R public/. "$out.new"
rm -rf "$out"
mv "$out.new" "$out"
