# The frozen plugins' own tests need their packages installed, which test_plugins.py sees to.
collect_ignore = ["0.1.0"]
