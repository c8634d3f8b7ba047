"""DSSP's definition of accessible area, evaluated for every point and every atom in float64."""

import numpy as np

POINT_COUNT = 401


def generate_points():
    k = np.arange(-200, 201)
    latitude, longitude = np.arcsin(2 * k / POINT_COUNT), 2 * np.pi * k / float(np.float32((1 + 5**0.5) / 2))
    return np.c_[np.sin(longitude) * np.cos(latitude), np.cos(longitude) * np.cos(latitude), np.sin(latitude)]


def compute_brute_force_areas(coordinates, radii, probe_radius=1.4, margin=0.0):
    """A point is exposed if its squared distance to every other atom exceeds radius² + `margin`."""
    coordinates, radii = np.float32(coordinates).astype(float), np.asarray(radii, float) + probe_radius
    points, areas = generate_points(), []
    for center, radius in zip(coordinates, radii, strict=True):
        distances_squared = ((coordinates - center) ** 2).sum(axis=1)
        is_neighbor = (distances_squared > 1e-4) & (distances_squared < (radius + radii + 0.1) ** 2)
        offsets = (center + points * radius)[:, None] - coordinates[is_neighbor]
        clearances = ((offsets**2).sum(axis=2) - radii[is_neighbor] ** 2).min(axis=1, initial=np.inf)
        areas.append(4 * np.pi * radius**2 * (clearances > margin).mean())
    return np.array(areas)
