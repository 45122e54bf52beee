"""The program that confines one Landlock sandbox, and then watches over it from outside.

It imports nothing of teamgym, which would make every sandbox slow to start.
"""
