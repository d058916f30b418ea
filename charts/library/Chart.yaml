apiVersion: v2
name: library
description: What every controller's chart installs
type: library
version: 0.2.0
