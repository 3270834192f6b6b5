# For .github/workflows/. The build runs as the runner's own account; sudo only prepares the host.
name: images
on: [push]
permissions: {contents: read, packages: write}
jobs:
  build:
    runs-on: ubuntu-24.04
    strategy:
      matrix: {shard: [1, 2]}
    env:
      ELEMENTS_PATH: elements
      CACHE: ${{ vars.REGISTRY }}/images/cache
    steps:
      - uses: actions/checkout@v4
      - name: Prepare the host
        env:
          INGOT_DEB_URL: ${{ vars.INGOT_DEB_URL }} # from make packages; it brings its AppArmor profile
        run: |
          curl --fail --location --output /tmp/ingot.deb "$INGOT_DEB_URL"
          sudo apt-get update
          sudo apt-get install --yes /tmp/ingot.deb
          ingot doctor
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - run: ingot lint
      - run: >-
          diskimage-builder --shard ${{ matrix.shard }}/2 --output-directory out
          --cache-from "$CACHE" --cache-to "$CACHE" images.yaml
      - uses: actions/upload-artifact@v4
        with: {name: "images-${{ matrix.shard }}", path: out}
