<!-- A 1 kg cart on a rail, with a pole of 0.1 kg and 1 m. The pole is upright at the angle 0. -->
<mujoco model="cartpole">
  <option timestep="0.01" integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <light directional="true" pos="0 -2 4" dir="0 1 -2"/>
    <geom name="rail" type="capsule" size="0.02" fromto="-2 0 1.2 2 0 1.2" rgba="0.5 0.5 0.5 1"/>
    <body name="cart" pos="0 0 1.2">
      <joint name="slider" type="slide" axis="1 0 0" range="-1.8 1.8" damping="0.0005"/>
      <geom name="cart" type="box" size="0.2 0.1 0.08" mass="1" rgba="0.2 0.4 0.8 1"/>
      <body name="pole" pos="0 -0.15 0">
        <joint name="hinge" axis="0 1 0" damping="0.000002"/>
        <geom name="pole" type="capsule" size="0.04" fromto="0 0 0 0 0 1" mass="0.1" rgba="0.9 0.6 0.2 1"/>
        <site name="tip" pos="0 0 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="slider" joint="slider" ctrlrange="-10 10"/>
  </actuator>
  <sensor>
    <framepos name="tip_position" objtype="site" objname="tip"/>
  </sensor>
  <keyframe>
    <key name="hanging" qpos="0 3.14159265"/>
  </keyframe>
</mujoco>
