# `make` lists the targets. Whatever they install goes under .cache/.

PYTHON := .cache/python/bin/python
CUDA := $(CURDIR)/.cache/cuda-headers/targets/x86_64-linux
# The packages with assembly, and those that check it against the reference trainer.
KERNELS := ./booster ./booster/model/... ./internal/train/cpu/... ./internal/train/loss/...
CONCURRENT := ./booster ./booster/collective/... ./booster/data ./booster/data/parquet ./booster/model ./booster/serve/... \
	./booster/spark ./booster/table ./internal/train/bins ./internal/sys/parallel/... ./gpu/memory/... ./notebook
# These check what is learnt, slowly, and run no code side by side that the other tests do not.
ACCURACY := ^Test(Answers|Methods|Auto(Estimates|Nears|ModelIs|Honours|KeepsToTheCap|Says))
# What users build, which leaves out the benchmarks and the tests' browser driver.
SHIPPED := ./booster/... ./cmd/... ./gpu ./gpu/memory ./notebook ./viz ./viz/interactive ./wasm
PYTHON_SOURCES = $(shell git ls-files '*.py' ':!:*/testdata/*')

DEVICE ?= cpu
PEERS ?= xgboost lightgbm
WORKLOADS ?= small medium
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: help notebook demo tutorials site build test test-short test-purego test-race test-spark test-gpu gpu-test-binaries \
	lint lint-go lint-python lint-js generate check-generated check-kernels check-programs api check-api check-docs cross-build build-gorgonia \
	bench dist python-env onnx-env mpi-env lint-env

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-18s %s\n", $$1, $$2 }' Makefile

notebook: ## Set up JupyterLab with a Go kernel, and open the tutorials
	go run ./cmd/coppice lab tutorials/01-first-model.ipynb

demo: ## Run the first tutorial without a browser, and say where its pages are
	go run ./internal/lab/tutor demo

tutorials: ## Run all tutorials, and save their outputs in them
	go run ./internal/lab/tutor refresh

site: ## Build a static site in out/site: the trainer, the viewer and the tutorials
	go run ./internal/lab/tutor site

build: ## Build the command as bin/coppice
	go build -o bin/ ./cmd/coppice

test: python-env onnx-env mpi-env ## Run all tests, with real XGBoost, Jupyter and Chromium
	go test -timeout 20m ./...
	go -C tools test -count=1 ./...

test-short: ## Run the tests that need only Go
	go test -short ./...

test-purego: ## Test the portable twins of the assembly
	go test -short -tags purego -skip '^TestAuto' $(KERNELS)

test-race: ## Run the race detector on the concurrent packages
	go test -short -race -skip '$(ACCURACY)' $(CONCURRENT)

test-spark: ## Run the tests that need Apache Spark, on a cluster of two executors
	@tools/install.sh spark
	$(if $(shell command -v java),,JAVA_HOME=$(CURDIR)/.cache/spark/lib/jvm) COPPICE_SPARK_PYTHON=$(CURDIR)/.cache/spark/bin/python \
		go test -count=1 -p 1 -timeout 15m -run 'OnCluster|OnSpark' ./booster/spark ./cmd/coppice ./notebook

test-gpu: ## Run the GPU tests on a real GPU; they fail without one
	COPPICE_REQUIRE_GPU=1 go test -count=1 ./gpu/...

gpu-test-binaries: ## Build the GPU tests in out/gpu-tests, for a machine without Go
	tools/gpu-tests.sh out/gpu-tests

lint: lint-go lint-python lint-js ## Check the formatting, style and types of Go, Python and JavaScript

# A shared cache holds the paths of other clones, whose nolint comments cannot be read once they are gone.
lint-go: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint-go: lint-env
	go vet ./...
	GOOS=js GOARCH=wasm go vet ./wasm/viewer/... ./wasm/trainer/...
	.cache/bin/golangci-lint run ./...
	GOOS=js GOARCH=wasm .cache/bin/golangci-lint run ./wasm/viewer/... ./wasm/trainer/...
	go -C tools vet ./...
	cd tools && ../.cache/bin/golangci-lint run ./...
	@unformatted=$$(git ls-files -z '*.go' | xargs -0 gofmt -l); \
		test -z "$$unformatted" || { echo "These need gofmt: $$unformatted"; exit 1; }

lint-python: lint-env python-env
	.cache/bin/ruff check .
	.cache/bin/mypy --python-executable $(PYTHON) $(PYTHON_SOURCES)

lint-js: wasm/node_modules/.package-lock.json
	cd wasm && npm run --silent lint
	cd wasm && npx --no -- eslint --stdin --stdin-filename page/interactive.js < ../viz/interactive/page.js
	cd wasm && npx --no -- tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2022 --lib es2023,dom \
		../viz/interactive/page.js
	cd wasm && npx --no -- eslint --stdin --stdin-filename page/controls.js < ../notebook/internal/view/controls.js
	cd wasm && npx --no -- tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2022 --lib es2023,dom,dom.iterable \
		../notebook/internal/view/controls.js

wasm/node_modules/.package-lock.json: wasm/package-lock.json
	cd wasm && npm ci --no-audit --no-fund

# The PTX is compiled from the CUDA that gocuda writes, and the viewer from all the rest.
generate: ## Rewrite the assembly, CUDA, PTX, viewer and parameter reference
	go generate -run asm ./...
	go -C tools run ./gocuda
	go generate ./gpu/internal/kernels ./wasm ./booster

check-generated: ## Fail if generated code is stale
	@before=$$(git ls-files -z '*_amd64.*' | xargs -0 cksum) && go generate -run asm ./... && \
		test "$$before" = "$$(git ls-files -z '*_amd64.*' | xargs -0 cksum)" || \
		{ echo "The assembly was stale, or could not be generated; see git diff."; exit 1; }
	go -C tools run ./gocuda -check
	go -C tools run ./bundle -check
	@$(MAKE) --no-print-directory -j 2 check-kernels check-programs

check-kernels:
	go run ./gpu/internal/ptx -check

check-programs:
	go run ./wasm/internal/build -check

api: ## Add what is new to the snapshots of the API and the flags
	go -C tools run ./api $(if $(filter 1,$(BREAK)),-break)

check-api: ## Fail if the API or the flags differ from their snapshots
	go -C tools run ./api -check

check-docs: ## Check the code, names, commands and links in the docs
	go -C tools run ./docs

# Compiling is enough here, so optimising is turned off to save time. Linux shares its build with .ci/arm64.
cross-build: ## Compile for arm64, macOS and Windows
	GOOS=darwin GOARCH=arm64 go build -gcflags 'all=-N -l -dwarf=false' -ldflags -w $(SHIPPED)
	GOOS=windows GOARCH=amd64 go build -gcflags 'all=-N -l -dwarf=false' -ldflags -w $(SHIPPED)
	GOOS=linux GOARCH=arm64 go build ./gpu

build-gorgonia: ## Compile gpu/gorgonia, which needs cgo and the CUDA headers (Linux on amd64)
	@tools/install.sh cuda-headers
	CGO_CFLAGS="-w -O2 -I$(CUDA)/include" CGO_LDFLAGS="-L$(CUDA)/lib/stubs" go test -c -tags cuda -o /dev/null ./gpu/gorgonia

bench: python-env ## Time Coppice beside its peers; see bench/README.md
	mkdir -p out/bench
	$(PYTHON) bench/peers/workloads.py out/bench $(WORKLOADS)
	for peer in $(PEERS); do \
		$(PYTHON) bench/peers/bench.py $$peer $(DEVICE) $(addprefix out/bench/,$(WORKLOADS)) || exit 1; \
	done > out/bench/lines.jsonl
	go run ./bench $(DEVICE) $(addprefix out/bench/,$(WORKLOADS)) >> out/bench/lines.jsonl
	go run ./bench compare out/bench/lines.jsonl

dist: ## Build the release archives of the last commit in dist/
	tools/dist.sh $(PLATFORMS)

python-env:
	@tools/install.sh python

onnx-env:
	@tools/install.sh onnx

mpi-env:
	@tools/install.sh mpi

lint-env:
	@tools/install.sh lint
