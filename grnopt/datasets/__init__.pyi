from .benchmark import Benchmark as Benchmark
from .hill import example as example
from .hill import simulate_connections as simulate_connections
from .hill import simulate_hill as simulate_hill
from .s_system import simulate_s_system as simulate_s_system
from .simulated import Simulated as Simulated
from .stochastic import simulate_stochastic as simulate_stochastic
