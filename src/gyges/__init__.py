"""Does a language model behave well only when it thinks it is being watched?"""

__version__ = "0.1.0"
