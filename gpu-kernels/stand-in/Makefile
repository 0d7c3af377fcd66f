# Builds the stand-in under OUT in two variants: plain/, and races/, which is slower and also
# finds data races. Each has a libcuda.so.1 and the program of planted bugs.
OUT ?= ../../target/tmp/stand-in

MODULES := search solver_f32 solver_f64 collision shapes general_f32 general_f64
SOURCES := $(wildcard *.h ../kernels/*.cu* ../kernels/*/*.cu*) Makefile
MACHINE := $(OUT)/threads.o $(OUT)/memory.o $(OUT)/races.o $(OUT)/counts.o $(OUT)/driver.o

# Fibers jump between stacks, which a shadow stack forbids.
CXXFLAGS := -std=c++20 -O2 -fPIC -fvisibility=hidden -fcf-protection=none -ffp-contract=off \
	-fno-math-errno -Wall -Werror -Wno-unknown-pragmas -I.
CXXFLAGS += $(shell grep -qw fma /proc/cpuinfo && echo -mfma)
plain := -fsanitize=bounds
races := $(plain) -O1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0

all: $(foreach variant,plain races,$(OUT)/$(variant)/libcuda.so.1 $(OUT)/$(variant)/planted)

$(OUT)/%.o: %.cpp machine.h Makefile
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -c $< -o $@

# A module's source, with the structs and kernels that its PTX has.
$(OUT)/module_%.cpp: ../ptx/%.ptx Makefile
	@mkdir -p $(@D)
	{ sed -n 's|^// #|#|p' $<; \
	  printf '#include "language.h"\nnamespace {\n#include "../kernels/$*.cu"\n'; \
	  sed -n 's/.*\.entry \(\w*\)(.*/ENROL($*, \1)/p' $<; echo '}'; } >$@

define variant
$(OUT)/$(1)/%.o: $(OUT)/module_%.cpp $(SOURCES)
	@mkdir -p $$(@D)
	$(CXX) $(CXXFLAGS) $($(1)) -c $$< -o $$@

$(OUT)/$(1)/planted.o: planted.cpp $(SOURCES)
	@mkdir -p $$(@D)
	$(CXX) $(CXXFLAGS) $($(1)) -c $$< -o $$@

$(OUT)/$(1)/libcuda.so.1: $(MACHINE) $(MODULES:%=$(OUT)/$(1)/%.o)
	$(CXX) -shared -Wl,-soname,libcuda.so.1,-z,defs,-z,nodelete,-Bsymbolic $$^ -o $$@

$(OUT)/$(1)/planted: $(MACHINE) $(OUT)/$(1)/planted.o
	$(CXX) $$^ -o $$@
endef
$(foreach name,plain races,$(eval $(call variant,$(name))))

.SECONDARY:
