//! Tests that take more than one build and run. Each topic is a module.
