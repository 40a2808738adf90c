# scripts/build-test-cards runs this, with OUT, CXX and LLVM_LIBRARY.

# It runs where it is built, so it may use all of this processor's vector instructions.
CXXFLAGS = -std=c++20 -O2 -march=native -g1 -fPIC -fvisibility=hidden -MMD -Wall -Werror \
    -ffp-contract=off -fno-math-errno -fno-strict-aliasing -DLLVM_LIBRARY='"$(LLVM_LIBRARY)"'

objects = $(patsubst %.cpp,$(OUT)/objects/%.o,$(wildcard $(1)))
INTERPRETER = $(call objects,interpreter/instructions/*.cpp interpreter/*.cpp)

.PHONY: hip radv checks
hip: $(OUT)/lib/libamdhip64.so
radv: $(OUT)/lib/libamdgpu_interpreter.so
checks: $(OUT)/checks $(OUT)/arithmetic $(OUT)/arithmetic.hsaco

$(OUT)/lib/libamdhip64.so: $(INTERPRETER) $(call objects,hip/runtime.cpp)
$(OUT)/lib/libamdgpu_interpreter.so: $(INTERPRETER) $(call objects,radv/*.cpp)
$(OUT)/checks: $(INTERPRETER) $(call objects,checks/*.cpp)
$(OUT)/arithmetic: $(INTERPRETER) $(call objects,hip/arithmetic.cpp)

$(OUT)/lib/%.so:
	$(CXX) -shared $^ -o $@

$(OUT)/checks $(OUT)/arithmetic:
	$(CXX) $^ -o $@

$(OUT)/objects/%.o: %.cpp Makefile
	mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -c $< -o $@

$(OUT)/arithmetic.hsaco: hip/arithmetic.hip $(wildcard ../../hip/lib/*/*.h)
	$(CXX) -x hip -O3 -nogpulib -nogpuinc --offload-device-only --no-gpu-bundle-output \
	    --offload-arch=gfx1100 $< -o $@

-include $(wildcard $(OUT)/objects/*/*.d $(OUT)/objects/*/*/*.d)
