"""Mixed work at a steady rate, under which nothing may grow. Run it with "make soak"."""
