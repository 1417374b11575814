import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from breakout import nature_dqn
from common import graph
from common.graph import choose_device, session_config, tf
from common.lab import programs
from common.program.machine import vector_instructions
from mountain_car.dqn import DQN

GRAPH_PROGRAMS = [name for name in programs.names() if name.endswith(("dqn", "tuned"))]


def has_gpu_kernel(op):
    from tensorflow.python.framework import kernels

    def fits(constraint):
        wanted = op.node_def.attr[constraint.name]
        return set(wanted.list.type or [wanted.type]) <= set(constraint.allowed_values.list.type)

    return any(
        kernel.device_type in ("GPU", "DEFAULT") and all(map(fits, kernel.constraint))
        for kernel in kernels.get_registered_kernels_for_op(op.type).kernel
    )


def needs_cuda_build():
    if not tf.test.is_built_with_cuda():
        pytest.skip("this build of TensorFlow lists no GPU kernels")


@pytest.mark.parametrize("name", GRAPH_PROGRAMS)
def test_every_op_has_a_gpu_kernel(name):
    needs_cuda_build()
    program = programs.load(name)
    settings = program.Settings(memory_size=100)
    if name == "breakout.nature_dqn":
        settings = replace(settings, dueling=True, huber=True)
    ops = program.build(settings).model.graph.get_operations()
    assert len(ops) > 100
    assert {op.type for op in ops if not has_gpu_kernel(op)} == set()


def test_the_kernel_check_can_fail():
    needs_cuda_build()
    with tf.Graph().as_default():
        assert not has_gpu_kernel(tf.image.resize_area(tf.zeros([1, 4, 4, 1]), [2, 2]).op)


def test_a_graph_runs_on_the_device_that_it_was_given():
    dqn, trace = DQN(0.001, 0.9, 2, 3, 0.0, 500, 100, device="cpu:1"), tf.RunMetadata()
    feeds = {dqn.s: np.ones((1, 2)), dqn.qtarget: np.ones((1, 3))}
    options = tf.RunOptions(output_partition_graphs=True)
    dqn.sess.run(dqn.train, feeds, options=options, run_metadata=trace)
    nodes = [node for part in trace.partition_graphs for node in part.node]
    assert {node.device[-5:] for node in nodes if "MatMul" in node.op or "Adam" in node.op} == {
        "CPU:1"
    }


def test_auto_takes_a_gpu_when_there_is_one_and_lets_its_memory_grow(monkeypatch):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: ["first", "second"])
    assert list(map(choose_device, ["auto", "gpu:1", "cpu"])) == ["gpu:0", "gpu:1", "cpu:0"]
    assert session_config("gpu:1", threads=1).gpu_options.allow_growth


ONE_STATE = """
import numpy
from breakout.nature_dqn import Agent, Settings
Agent(4, Settings(memory_size=100, device="cpu")).q_values(numpy.ones((1, 84, 84, 4)))
"""


def test_one_state_does_not_get_onednns_slow_reference_kernel():
    switches = {"TF_ENABLE_ONEDNN_OPTS": "1", "ONEDNN_VERBOSE": "1"}
    if "X86_V3" in vector_instructions():  # and stay with AVX2 on a CPU that has AVX-512
        switches |= {"ONEDNN_MAX_CPU_ISA": "AVX2", "NPY_DISABLE_CPU_FEATURES": "X86_V4"}
    command = [sys.executable, "-c", ONE_STATE]
    log = subprocess.check_output(command, env=os.environ | switches, text=True)
    kernels = re.findall(",convolution,([^,]+)", log)
    if not kernels:
        pytest.skip("this build of TensorFlow has no oneDNN")
    assert len(kernels) == 3 and "ref:any" not in kernels


def test_a_twin_leaves_a_states_q_values_as_they_are(monkeypatch):
    def q_values(twin, states):
        monkeypatch.setattr(graph, "LONE_STATE_IS_SLOW", twin)
        return nature_dqn.Agent(4, nature_dqn.Settings(memory_size=100)).q_values(states)

    states = np.random.RandomState(0).rand(3, 84, 84, 4)
    for some in (states[:1], states):
        assert q_values(True, some) == pytest.approx(q_values(False, some), abs=1e-6)
