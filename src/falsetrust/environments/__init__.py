"""What tests run on: interpreters, packages and source trees."""
