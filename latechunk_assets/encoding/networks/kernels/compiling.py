"""Turns a kernel into machine code, once for each size of model, and runs it on several cores.

A kernel's Python runs only once, to write the code: `range` unrolls a loop, and `code.range` makes
one. That takes a tenth of a second or so, which is why nothing is kept on disk.
"""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from typing import Any

import torch
from llvmlite import binding as llvm
from llvmlite import ir
from torch import Tensor

from latechunk_assets.encoding.networks.kernels.instructions import Instructions
from latechunk_assets.encoding.networks.kernels.values import (
    FLOAT,
    INDEX,
    Array,
    Index,
    Value,
)

_CACHE_LINE = 64
_compiling = threading.Lock()  # LLVM's context serves one thread at a time.


class Variable:
    """A value that changes from one round of a loop to the next."""

    def __init__(self, first: Value) -> None:
        self._builder = first.builder
        with self._builder.goto_entry_block():
            self._slots = [self._builder.alloca(it.type) for it in first.registers]
        self.value = first

    @property
    def value(self) -> Value:
        return Value(self._builder, tuple(map(self._builder.load, self._slots)))

    @value.setter
    def value(self, value: Value) -> None:
        for register, slot in zip(value.registers, self._slots, strict=True):
            self._builder.store(register, slot)


class Code:
    """The function that is being written."""

    def __init__(self, builder: Any, instructions: Instructions, scratch: Any) -> None:
        self.builder, self.instructions, self._scratch = builder, instructions, scratch
        self.scratch_bytes = 0

    def range(self, start: Index, end: Index, step: int = 1) -> Iterator[Value]:
        test, body, after = (self.builder.append_basic_block() for _ in range(3))
        counter = Variable(Value(self.builder, (INDEX(0),)) + start)
        self.builder.branch(test)
        self.builder.position_at_end(test)
        count = counter.value
        self.builder.cbranch(*count.compared("<", end).registers, body, after)
        self.builder.position_at_end(body)
        yield count
        counter.value = count + step
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def each(self, number: float) -> Value:
        """The same float for each token."""
        register = ir.VectorType(FLOAT, self.instructions.places)(FLOAT(number))
        return Value(self.builder, (register,) * self.instructions.registers)

    def scratch(self, rows: int, dtype: torch.dtype = torch.float32) -> Array:
        """Memory of this core's own, with some rows of a number for each token."""
        offset, tile = INDEX(self.scratch_bytes), self.instructions.tile
        address = self.builder.gep(self._scratch, [offset], source_etype=ir.IntType(8))
        self.scratch_bytes += math.ceil(rows * tile * dtype.itemsize / _CACHE_LINE) * _CACHE_LINE
        return Array(self.builder, address, dtype, (tile,), self.instructions.places)


class Kernel:
    """Wraps a function of the code, a task's number and arguments, which may be in named tuples.

    A tensor arrives as an `Array`, and an int as a `Value`. Anything else is a constant.
    """

    def __init__(self, write: Callable[..., None]) -> None:
        self._write, self.name = write, write.__name__

    def __call__(self, instructions: Instructions, tasks: int, *arguments: Any) -> None:
        """Do the tasks, on as many cores as torch would use."""
        passed: list[int] = []
        signature = tuple(_described(argument, passed) for argument in arguments)
        with _compiling:
            function, scratch_bytes = _compile(self._write, instructions, signature, len(passed))

        def run(share: tuple[int, int]) -> None:
            scratch = torch.empty(scratch_bytes, dtype=torch.uint8)
            function(*share, scratch.data_ptr(), *passed)

        cores = min(torch.get_num_threads(), tasks)
        own, *others = pairwise(tasks * core // cores for core in range(cores + 1))
        with ThreadPoolExecutor(cores) as pool:
            shares = pool.map(run, others)
            run(own)
            list(shares)


def _described(argument: Any, passed: list[int]) -> tuple[Any, ...]:
    """What the code depends on. What it is given at each call is added to `passed`."""
    if isinstance(argument, Tensor):
        assert argument.is_cpu and argument.is_contiguous()  # noqa: PT018
        passed.append(argument.data_ptr())
        return Array, argument.dtype, tuple(argument.shape[1:])
    if isinstance(argument, int):
        passed.append(argument)
        return (Value,)
    if isinstance(argument, tuple):
        return type(argument), *(_described(member, passed) for member in argument)
    return None, argument


def _traced(code: Code, parameters: Iterator[Any], description: tuple[Any, ...]) -> Any:
    kind, *details = description
    if kind is Array:
        address = code.builder.inttoptr(next(parameters), ir.PointerType())
        return Array(code.builder, address, details[0], details[1], code.instructions.places)
    if kind is Value:
        return Value(code.builder, (next(parameters),))
    return kind(*map(partial(_traced, code, parameters), details)) if kind else details[0]


@cache
def _compile(
    write: Callable[..., None], instructions: Instructions, signature: tuple[Any, ...], count: int
) -> tuple[Callable[..., None], int]:
    module = ir.Module()
    kind = ir.FunctionType(ir.VoidType(), [INDEX, INDEX, ir.PointerType(), *[INDEX] * count])
    function = ir.Function(module, kind, write.__name__)
    builder = ir.IRBuilder(function.append_basic_block())
    first, end, scratch, *parameters = function.args
    code = Code(builder, instructions, scratch)
    arguments = list(map(partial(_traced, code, iter(parameters)), signature))
    for task in code.range(Value(builder, (first,)), Value(builder, (end,))):
        write(code, task, *arguments)
    builder.ret_void()

    engine = _machine_code(str(module), instructions)
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(function.args))
    compiled: Any = prototype(engine.get_function_address(function.name))
    compiled.engine = engine  # The code lasts as long as its engine.
    return compiled, code.scratch_bytes


def _machine_code(source: str, instructions: Instructions) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = (it.replace("_", "").replace("fma3", "fma") for it in instructions.features)
    machine = llvm.Target.from_default_triple().create_target_machine(
        features=",".join(f"+{feature}" for feature in features), opt=2, jit=True
    )
    module = llvm.parse_assembly(source)
    module.verify()
    options = llvm.PipelineTuningOptions(speed_level=2)
    # The kernels have chosen their own registers, and would run out of them.
    options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine
